"""Pure formulas. Each serves the engine and the policies' predictions alike, and most take
either numbers or arrays."""
