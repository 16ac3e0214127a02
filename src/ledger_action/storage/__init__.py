"""Branches as durable storage: one interface, two stores, and the loop that writes to either."""
