"""The three stores. Each carries the layers of one memory, and knows none of the rules."""
