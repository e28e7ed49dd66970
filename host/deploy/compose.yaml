# A node and a host: RPC_PASS=secret docker compose --file host/deploy/compose.yaml up --detach
#
# The node's RPC and ZMQ ports are not published. Its image is a third party's; NODE_IMAGE names
# another that has `bitcoind` and keeps its data in /data.

name: memo

services:
  node:
    image: ${NODE_IMAGE:-zquestz/bitcoin-cash-node:latest}
    command:
      - bitcoind
      - -txindex=1
      - -rpcuser=memo
      - -rpcpassword=${RPC_PASS:?choose a password for the node}
      - -rpcbind=0.0.0.0
      - -rpcallowip=0.0.0.0/0
      - -zmqpubrawtx=tcp://0.0.0.0:28332
      - -zmqpubhashblock=tcp://0.0.0.0:28332
    volumes:
      - node:/data
    stop_grace_period: 5m
    restart: unless-stopped

  host:
    build:
      context: ../..
      dockerfile: host/deploy/Dockerfile
    environment:
      RPC_IP: node
      RPC_USER: memo
      RPC_PASS: ${RPC_PASS:?choose a password for the node}
    ports:
      - 127.0.0.1:5021:5021
    volumes:
      - index:/data
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    ulimits:
      nofile: 65536
    stop_grace_period: 1m
    restart: unless-stopped
    depends_on: [node]

volumes:
  node:
  index:
