"""What a policy sees of subchannels."""
