"""The pipeline: intake commits a conversation to the ledger, and the runner takes it through the stages."""
