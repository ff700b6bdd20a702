"""What the commands share: flags from options, outputs, and the screen."""
