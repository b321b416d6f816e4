"""The SDK and the wire. Importing the SDK takes seconds, so it is done off the main thread."""
