"""Which vecsim this is."""

from vecsim.compiled import choose_engine

VERSION = "0.3.0.dev0"
ENGINE = choose_engine()  # `compiled` or `interpreted`
