"""Doors for Claude Code and for MCP clients."""
