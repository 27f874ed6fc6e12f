#compdef selfsame
# In ~/.zshrc, after compinit: eval "$(selfsame completion zsh)"
_selfsame() {
  local -a found
  found=(${(f)"$(selfsame completion zsh -- "${(@)words[2,CURRENT-1]}" "$PREFIX" 2> /dev/null)"})
  [[ $found[1] == :* ]] && compset -P 1 '--*='
  case $found[1] in
    :folders) _files -/ ;;
    :files) _files ;;
    *)
      found=(${${found%$'\t'}/$'\t'/:})
      _describe selfsame found
      ;;
  esac
}
# As the file _selfsame on $fpath, all of this is the function's first call.
if [[ $funcstack[1] == _selfsame ]]; then _selfsame; else compdef _selfsame selfsame; fi
