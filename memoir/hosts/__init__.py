"""What agent hosts and other programs give memoir: payloads, transcripts and working folders."""
