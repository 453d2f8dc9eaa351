"""Which vecsim this is."""

from vecsim.compiled import choose_engine

VERSION = "0.2.0"
ENGINE = choose_engine()  # `compiled` or `interpreted`
