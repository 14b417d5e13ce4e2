from stepwell.frontends.cli import main

main(prog_name="stepwell")
