"""One Click declaration for each command. It serves the command line and the action alike."""
