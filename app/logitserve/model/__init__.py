"""What a fitted model is: its inputs, their encoding, the artifact and the answers."""
