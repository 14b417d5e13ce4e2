"""Telling people about runs, through Apprise.

messages    what is said
sending     delivery, off the loop
watching    when it is said
"""
