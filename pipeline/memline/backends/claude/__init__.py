"""Claude's transport, batches and streams. The SDK and the key are not needed until the first call."""
