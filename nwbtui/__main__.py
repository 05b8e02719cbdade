from nwbtui.cli.main import main

main()
