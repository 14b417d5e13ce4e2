from stepwell.frontends.cli import main

if __name__ == "__main__":  # a server's helper processes import this
    main(prog_name="stepwell")
