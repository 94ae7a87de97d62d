from scorer.service.cli import main

main()
