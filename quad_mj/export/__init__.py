"""Controllers and airframes, for firmware and other runtimes."""
