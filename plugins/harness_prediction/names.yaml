# Words in speakers' names that name nobody.
roles: [
  All, Anchorwoman, Announcement, Announcer, Attendant, Aunt, Barber, Bass, Bully, Cape, Clerk, Conductor, Croupier, Dr,
  Dressmaker, Employee, Gambler, Guard, Guide, Guru, Hombre, Host, Hypnosis, Intercom, Interviewer, Janitor, Jester, Jr,
  Leader, Lecturer, Librarian, Maitre, Male, Matress, Minister, Mr, Mrs, Ms, "No", Officer, Paleontologist, Passenger,
  Passerby, Planner, Policeman, Presenter, Professore, Receptionist, Referee, Saleslady, Salesman, Scientist, Secretary,
  Singer, Singing, Soothing, Speaker, Spokeswoman, Sr, Supervisor, Tv, Uncle, User, Vendor, Volunteer,
]
# A new name is made of a start and an end.
starts: [Al, Ar, Bel, Cal, Cor, Dal, Dar, El, Fen, Hal, Jor, Kel, Lan, Lor, Mar, Mer, Nor, Par, Quin, Ral, Sel, Tal, Tor, Wen]
ends: [an, by, den, ey, in, is, ley, lin, mer, "on", ra, rin, sey, ton, vin]
# For a corpus in which all of a cast's leads speak: new names that keep each character's sex, and those for nicknames
# and for names that are no speaker's.
casts:
  friends:
    leads: [Chandler, Joey, Monica, Phoebe, Rachel, Ross]
    names: {
      Ross: Nolan, Rossy: Nolly, Joey: Dexter, Joe: Dex, Joseph: Dexford, Chandler: Warren, Chan: Warr, Chanandler: Warrenner,
      Rachel: Bianca, Rach: Bea, Rache: Bia, Monica: Tessa, Mon: Tess, Monana: Tessana,
      Phoebe: Imogen, Pheebs: Immy, Phoebs: Immy, Pheeb: Imm, Pheebo: Immo, Phoebo: Immo, Phoe: Imo,
      Geller: Hartley, Bing: Lowry, Tribbiani: Castellano, Buffay: Renard, Green: Ashby, Greene: Ashby,
      Carol: Maureen, Susan: Gwen, Ben: Ollie, Emma: Nora, Janice: Lorna, Gunther: Anders, Richard: Gordon,
      Emily: Philippa, Julie: Naomi, Ursula: Odette, Frank: Wade, Alice: Miriam, Barry: Neil, Mindy: Trish,
      Judy: Elaine, Jack: Walter, Pete: Hal, Peter: Harold, Kathy: Leah, Joanna: Priscilla, Mark: Colin, Mike: Owen,
      David: Julian, Paolo: Matteo, Paulo: Matteo, Joshua: Tobias, Josh: Tobe, Mona: Greta, Tag: Reid, Eddie: Lenny,
      Kate: Fiona, Bonnie: Carla, Elizabeth: Vivian, Estelle: Doris, Doug: Clyde, Chloe: Tara, Danny: Miles,
      Marcel: Bongo, Drake: Blaine, Ramoray: Corday, Remoray: Corday, Remore: Corday, Perk: Roast,
      Gellar: Hartley, Tribbianni: Castellano, Pheebes: Immy, Phoeb: Imm, Monicuddle: Tessicuddle, Chandy: Warry
    }
