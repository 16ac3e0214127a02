"""What people read. A result is described once, as a `Page`, and rendered for each medium."""
