"""The operations on a ledger. Each joins the pure rules of `runs` to the loop of `storage`."""
