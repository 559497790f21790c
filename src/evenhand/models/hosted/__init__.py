"""Models behind an HTTP API, on the official OpenAI and Anthropic SDKs."""
