"""What a run is: its place on the branch, its chain, its lifecycle and who may dispatch it. No I/O."""
