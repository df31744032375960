"""The ledger: what was accepted, and how far it has come."""
