# Runs on the worker node of a cluster, which takes one command at a time. It keeps
# worker.py running between those.
#
#   start COMMAND...   starts the worker
#   send               joins the pieces request.*, and has the worker answer
#   collect BYTES      waits a while, then says "busy", "failed" with the worker's
#                      log, or "pieces" and the names of the reply's
#   stop               has the worker end; `collect` then says "stopped"
set -e

# Opened for both reading and writing, a FIFO never blocks and never ends.
tell() { echo "$1" 1<>orders; }

case $1 in
start)
  shift
  mkfifo orders
  exec 3<>orders
  (
    trap '' HUP
    "$@" <&3 && touch stopped || touch failed
  ) >worker.log 2>&1 &
  ;;
send)
  rm -f reply.*
  cat request.* >request
  rm request.*
  tell go
  ;;
stop)
  tell stop
  ;;
collect)
  tries=0
  until [ -e reply ] || [ -e failed ] || [ -e stopped ]; do
    tries=$((tries + 1))
    [ $tries -le 500 ] || { echo "stencil: busy" && exit; }
    [ $tries -le 100 ] && sleep 0.001 || sleep 0.05
  done
  if [ -e reply ]; then
    split -a 4 -b "$2" reply reply.
    rm reply
    echo "stencil: pieces" $(ls | grep '^reply\.')
  elif [ -e stopped ]; then
    echo "stencil: stopped"
  else
    echo "stencil: failed"
    tail -c 4000 worker.log
    [ ! -e sim.log ] || { echo "The end of sim.log:" && tail -c 4000 sim.log; }
  fi
  ;;
esac
