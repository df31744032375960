"""Any server that speaks OpenAI's Chat Completions API. The SDK is not needed until the first call."""
