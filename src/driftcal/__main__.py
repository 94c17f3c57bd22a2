from driftcal.cli.main import main

main()
