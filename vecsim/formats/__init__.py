"""One reader per outside format, each giving plain graphs and arrays."""
