"""What the hosts' installers share. No hook loads it."""
