from thinkchain_tui.cli import main

main(prog_name="thinkchain-tui")
