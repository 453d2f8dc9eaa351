"""The buildings of a map."""
