# In ~/.bashrc: eval "$(selfsame completion bash)"
_selfsame() {
  local word help
  COMPREPLY=()
  # Bash 3 has no compopt, and offers files wherever nothing else fits.
  compopt +o default 2> /dev/null
  while IFS=$'\t' read -r word help; do
    case $word in
      :folders) compopt -o dirnames 2> /dev/null ;;
      :files) compopt -o default 2> /dev/null ;;
      *) COMPREPLY+=("$word") ;;
    esac
  done < <(selfsame completion bash -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2> /dev/null)
}
complete -o default -F _selfsame selfsame
