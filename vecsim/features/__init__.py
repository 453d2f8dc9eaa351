"""The optional models that come with vecsim. Each folder declares its own in `DECLARATION`."""
