"""The runtime on Ray. Nothing outside this folder imports Ray."""
