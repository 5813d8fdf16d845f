from casework.commands import main

main()
