"""What a single record is: its schema, its bytes, and the drafts that become one. No I/O."""
