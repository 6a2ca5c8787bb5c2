"""What both runtimes know about text: characters, graphemes, gaps and tries."""
