"""What all language models share: the prompts, the splitting, the checks and the account."""
