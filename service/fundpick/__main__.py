from fundpick.cli import main

main()
