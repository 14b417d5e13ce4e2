"""What English says about the code near it, as tables of cues. `weighing` is the one place that adds them up."""
