// A stranger's regtest addresses, of every kind. The shielded receivers are those of `plain`.

export const ADDRESSES = {
  /** Sapling and Orchard receivers, and no clue key. */
  plain:
    "uregtest13cs9rmz8056v6ncqgatuph34jphs842gexyjldnk3uluzm7vhhgsgd94d30cesq27en96v4hhd5q3faakz2nzhj7nm8hwt20feuadz5xsmvhy8rvajvhdr4weywkx5crrnvkx3my2d6faele4fzq6uzknpfah8w92kes4l2ptv24pyup",
  sapling:
    "zregtestsapling189f4qdcfhjrv5yk85s6tt4zx5kr6w4e7k24aqruvpmcly87z7539e4csf8j8f4j5pdkv7rj92uz",
  /** A Unified Address with only a Sapling receiver. */
  unifiedSapling:
    "uregtest1346v58hc9y2hxrklpkyvev2z2yv02n47n6vps2cfefpdqfk86wh5y20mpa4fc2axw4m0dxeee9qdca406tj2d60ehs7mss42v5f3t9zp",
  transparent: "tm9iMLAuYMzJ6jtFLcA7rzUmfreGuKvr7Ma",
  tex: "texregtest1qyqszqgpqyqszqgpqyqszqgpqyqszqgprwzkxs",
  /** Revision 2, with an Orchard receiver. */
  zu: "zuregtest1eq66ez7qd6exvm0xxzg7cgjjs0dzg9pj6x7cu3dlayspz8c77m20p2l3a8s6ml6gsfqngz4kg9y9wjfu8fl269u3fzuzpcm94udhry4l",
  /** Revision 2, with a transparent and a Sapling receiver. */
  tuShielded:
    "turegtest15svrs576l3wga2a8hykmux2f697nfll30kq6ldkkjrp3xgctj2n88k4dx4mxvex8atqzrzxlc3w3nef36l6ygnzvg2zh6el5j6k2lam69ksrup9r9n8najz6l3dhewpl4ew7cc6dhxk",
  /** Revision 2, with only a transparent receiver. */
  tuTransparent: "turegtest1rwu7dqhtddl0j4t7lepp47d54dslfgwtkgfswgmgrj2a30v7sgz0ucuakv3fja0rc69",
  /** The same as `zu`, but that it expired at height 1. */
  expired:
    "zuregtest1mz2754r02zvuwcaend7fkasjuusmsnjw3wlvqqwufjqv8xu2g79858qyxc0agag3hl02n32mnjk9krdz70g2q4nt2qek339jlcnxx6vt66mq9lm4n6",
};
