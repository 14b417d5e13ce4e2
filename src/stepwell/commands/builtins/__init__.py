"""The commands that every script has, but for those of `chats`."""
