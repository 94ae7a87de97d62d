from scorer.service.cli.main import main

main()
