# In ~/.config/fish/config.fish: selfsame completion fish | source
function __selfsame_complete
    set -l typed (commandline -ct)
    set -l words (commandline -opc)
    set -e words[1]
    set -l found (selfsame completion fish -- $words "$typed" 2> /dev/null)
    switch "$found[1]"
        case :folders
            __fish_complete_directories "$typed"
        case :files
            __fish_complete_path "$typed"
        case '*'
            string join \n -- $found
    end
end
complete -c selfsame -f -a '(__selfsame_complete)'
