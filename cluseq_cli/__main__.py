from cluseq_cli.commands.main import main

main()
