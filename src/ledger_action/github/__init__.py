"""Talking to GitHub: clients, what its errors mean, and the context of a workflow run."""
