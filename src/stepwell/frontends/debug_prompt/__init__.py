"""`stepwell debug`: the debugger at a prompt, with the commands of pdb."""
