"""The three stages that turn a failure into pieces to try: detectors, planners and executors."""
