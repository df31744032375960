from memline.cli import main

main()
