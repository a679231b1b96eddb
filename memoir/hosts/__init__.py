"""What agent hosts and other programs give memoir: payloads and transcripts."""
