from turnwatch.cli.app import main

main()
